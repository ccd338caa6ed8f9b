using System.Collections.Generic;
using Newtonsoft.Json.Linq;

namespace Lasthit
{
    /// <summary>A raid's state.</summary>
    public sealed class RaidView : CombatView
    {
        public RaidView(JToken raw) : base(raw) { }

        public long Hp => (long)Raw["hp"];
        public long MaxHp => (long)Raw["maxHp"];
        public IReadOnlyList<PhaseView> Phases => Json.List(Raw["phases"], one => new PhaseView(one));

        /// <summary>The index of the current phase; -1 before the first.</summary>
        public int Phase => (int)Raw["phase"];

        public long DebuffUntilMs => (long)Raw["debuffUntilMs"];

        /// <summary>When the next counter-attack lands; 0 if none is coming.</summary>
        public long CounterAtMs => (long)Raw["counterAtMs"];

        /// <summary>In the order that they joined.</summary>
        public IReadOnlyList<FighterView> Players => Json.List(Raw["players"], one => new FighterView(one));
    }

    public sealed class PhaseView : JsonView
    {
        public PhaseView(JToken raw) : base(raw) { }

        public string Name => (string)Raw["name"];

        /// <summary>The phase begins when the boss has this or less.</summary>
        public long Hp => (long)Raw["hp"];
    }
}
