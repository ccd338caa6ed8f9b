using System.Collections.Generic;
using Newtonsoft.Json.Linq;

namespace Lasthit
{
    /// <summary>The server's answer to an action. It has a Result or an Error.</summary>
    public sealed class Ack : JsonView
    {
        public Ack(JToken raw) : base(raw) { }

        public long Seq => (long)Raw["seq"];
        public JToken Result => Raw["result"];
        public Refusal Error => Raw["error"] is JObject error ? new Refusal(error) : null;
    }

    public sealed class Refusal : JsonView
    {
        public Refusal(JToken raw) : base(raw) { }


        /// <summary>Such as "cooldown".</summary>
        public string Code => (string)Raw["code"];

        /// <summary>It may be null.</summary>
        public string Message => (string)Raw["message"];
    }

    public sealed class Outcome : JsonView
    {
        public Outcome(JToken raw) : base(raw) { }


        /// <summary>"killed", "timeout", "cancelled", "void", or a reason of the mode's own.</summary>
        public string Reason => (string)Raw["reason"];

        /// <summary>It may be null, as WinningTeam may.</summary>
        public string Winner => (string)Raw["winner"];

        public string WinningTeam => (string)Raw["winningTeam"];
    }

    public sealed class Grant : JsonView
    {
        public Grant(JToken raw) : base(raw) { }


        /// <summary>The battle's ID. A new client gets the grant again, so use this to show it once.</summary>
        public string Id => (string)Raw["id"];

        public IReadOnlyList<Item> Items => Json.List(Raw["items"], one => new Item(one));
    }

    public sealed class Item : JsonView
    {
        public Item(JToken raw) : base(raw) { }

        public string Id => (string)Raw["item"];
        public long Amount => (long)Raw["amount"];

        /// <summary>For a spectator: an operator took it back.</summary>
        public bool Reversed => (bool?)Raw["reversed"] ?? false;
    }
}
