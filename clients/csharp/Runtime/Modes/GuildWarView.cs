using System.Collections.Generic;
using Newtonsoft.Json.Linq;

namespace Lasthit
{
    /// <summary>A guild war's state.</summary>
    public sealed class GuildWarView : CombatView
    {
        public GuildWarView(JToken raw) : base(raw) { }

        public IReadOnlyList<GuildView> Teams => Json.List(Raw["teams"], one => new GuildView(one));

        /// <summary>Both rosters, team by team.</summary>
        public IReadOnlyList<MemberView> Players => Json.List(Raw["players"], one => new MemberView(one));
    }

    public sealed class GuildView : JsonView
    {
        public GuildView(JToken raw) : base(raw) { }

        public string Id => (string)Raw["id"];

        /// <summary>The crystal's.</summary>
        public long Hp => (long)Raw["hp"];

        public long MaxHp => (long)Raw["maxHp"];
        public long Score => (long)Raw["score"];
        public int Combo => (int)Raw["combo"];
    }

    public sealed class MemberView : FighterView
    {
        public MemberView(JToken raw) : base(raw) { }

        public string Team => (string)Raw["team"];

        /// <summary>Until then a member neither shields the crystal nor can be a target.</summary>
        public bool Joined => (bool)Raw["joined"];
    }
}
