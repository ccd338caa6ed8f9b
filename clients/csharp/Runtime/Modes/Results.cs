using Newtonsoft.Json.Linq;

namespace Lasthit
{
    /// <summary>What every move's result has.</summary>
    public class MoveResult : JsonView
    {
        public MoveResult(JToken raw) : base(raw) { }


        /// <summary>The battle time at which the move is ready again.</summary>
        public long ReadyAtMs => (long)Raw["readyAtMs"];
    }

    public sealed class AttackResult : MoveResult
    {
        public AttackResult(JToken raw) : base(raw) { }

        public long Damage => (long)Raw["damage"];
        public bool Critical => (bool)Raw["critical"];
    }

    public sealed class SupportResult : MoveResult
    {
        public SupportResult(JToken raw) : base(raw) { }

        public string Target => (string)Raw["target"];
        public long Restored => (long)Raw["restored"];
    }

    public sealed class ElixirResult : MoveResult
    {
        public ElixirResult(JToken raw) : base(raw) { }

        public long Restored => (long)Raw["restored"];
    }
}
