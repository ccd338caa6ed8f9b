using System.Collections.Generic;
using Newtonsoft.Json.Linq;

namespace Lasthit
{
    public sealed class Reward : JsonView
    {
        public Reward(JToken raw) : base(raw) { }

        public string Player => (string)Raw["player"];
        public IReadOnlyList<Item> Items => Json.List(Raw["items"], one => new Item(one));

        /// <summary>The items have reached the player's inventory.</summary>
        public bool Paid => (bool)Raw["paid"];
    }

    public sealed class RosterEntry : JsonView
    {
        public RosterEntry(JToken raw) : base(raw) { }

        public string Id => (string)Raw["id"];
        public string Name => (string)Raw["name"];
        public string Team => (string)Raw["team"];
        public bool Kicked => (bool)Raw["kicked"];

        /// <summary>From 1. Null for a player whom the rules do not rank, or not yet.</summary>
        public int? Rank => (int?)Raw["rank"];

        public double? Contribution => (double?)Raw["contribution"];
    }
}
