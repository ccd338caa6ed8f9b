using Newtonsoft.Json.Linq;

namespace Lasthit
{
    /// <summary>The actions of the built-in modes. A target is a player's ID; without one, the mode chooses.</summary>
    public static class Moves
    {
        /// <summary>Strikes the boss or the enemy's crystal, or in a war the target. It gives an AttackResult.</summary>
        public static JObject Attack(string target = null) => Move("attack", target);

        /// <summary>It gives a SupportResult, as Buff and Revive do.</summary>
        public static JObject Heal(string target = null) => Move("heal", target);

        public static JObject Buff(string target = null) => Move("buff", target);

        public static JObject Revive(string target = null) => Move("revive", target);

        /// <summary>Weakens a raid's boss. It gives a MoveResult.</summary>
        public static JObject Debuff() => Move("debuff", null);

        /// <summary>Ends the player's own knock-out. It gives an ElixirResult.</summary>
        public static JObject Elixir() => Move("elixir", null);

        static JObject Move(string type, string target)
        {
            var move = new JObject { { "type", type } };
            if (target != null) move["target"] = target;
            return move;
        }
    }
}
