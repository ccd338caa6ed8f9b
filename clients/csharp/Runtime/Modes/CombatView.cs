using System.Collections.Generic;
using Newtonsoft.Json.Linq;

namespace Lasthit
{
    /// <summary>What the states of both built-in modes have.</summary>
    public abstract class CombatView : JsonView
    {
        protected CombatView(JToken raw) : base(raw) { }

        public string Name => (string)Raw["name"];

        /// <summary>The actions that this battle allows.</summary>
        public IReadOnlyList<MoveView> Moves => Json.List(Raw["moves"], one => new MoveView(one));

        /// <summary>The five heaviest so far, in no order.</summary>
        public IReadOnlyList<Hit> NotableHits => Json.List(Raw["notableHits"], one => new Hit(one));

        /// <summary>The final ten, oldest first. Empty until the battle is over.</summary>
        public IReadOnlyList<Hit> LastHits => Json.List(Raw["lastHits"], one => new Hit(one));
    }

    public sealed class MoveView : JsonView
    {
        public MoveView(JToken raw) : base(raw) { }

        public string Type => (string)Raw["type"];
        public long CooldownMs => (long)Raw["cooldownMs"];
    }

    /// <summary>A blow to a boss or a crystal.</summary>
    public sealed class Hit : JsonView
    {
        public Hit(JToken raw) : base(raw) { }

        public string Player => (string)Raw["player"];
        public long AtMs => (long)Raw["atMs"];
        public long Damage => (long)Raw["damage"];
        public bool Critical => (bool)Raw["critical"];
        public long HpBefore => (long)Raw["hpBefore"];
        public long HpAfter => (long)Raw["hpAfter"];
    }

    public class FighterView : JsonView
    {
        public FighterView(JToken raw) : base(raw) { }

        public string Id => (string)Raw["id"];
        public string Name => (string)Raw["name"];
        public bool Online => (bool)Raw["online"];
        public long Contribution => (long)Raw["contribution"];

        /// <summary>0 while knocked out.</summary>
        public long Hp => (long)Raw["hp"];

        public long MaxHp => (long)Raw["maxHp"];

        /// <summary>0 unless knocked out.</summary>
        public long ReturnsAtMs => (long)Raw["returnsAtMs"];

        public long BuffUntilMs => (long)Raw["buffUntilMs"];
    }

    /// <summary>A player's private view in both modes.</summary>
    public sealed class CooldownsView : JsonView
    {
        public CooldownsView(JToken raw) : base(raw) { }


        /// <summary>The battle time at which a move, such as "heal", is ready again.</summary>
        public long ReadyAtMs(string move) => (long?)Raw["readyAtMs"][move] ?? 0;
    }
}
