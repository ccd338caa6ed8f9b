using System;
using System.Collections.Generic;
using System.Linq;
using Newtonsoft.Json.Linq;

namespace Lasthit
{
    /// <summary>Follows a battle as a spectator.</summary>
    public sealed class BattleWatcher : BattleClient
    {
        /// <summary>With details, the server speaks every second until the ending.</summary>
        const long OverdueMs = 3000;

        readonly bool details;
        JToken roster = new JArray();

        public BattleWatcher(BattleOptions options) : base(options, "/v1/watch", options.Details ? "&details=1" : "")
        {
            details = options.Details;
        }

        /// <summary>Raised after the ending, and again as more rewards are paid.</summary>
        public event Action<IReadOnlyList<Reward>> RewardsChanged;

        public event Action<IReadOnlyList<RosterEntry>> RosterChanged;

        /// <summary>With Details: how many actions the players have sent, each second that it grows.</summary>
        public event Action<long> Acted;

        /// <summary>How far the feed is behind the players.</summary>
        public long DelayMs { get; private set; }

        /// <summary>The event that the battle counts toward, or null.</summary>
        public string Event { get; private set; }

        /// <summary>Everyone's rewards; null until the ending.</summary>
        public IReadOnlyList<Reward> Rewards { get; private set; }

        /// <summary>With Details: everyone with a seat, in the order of the seats.</summary>
        public IReadOnlyList<RosterEntry> Roster => Json.List(roster, entry => new RosterEntry(entry));

        internal override bool StandsStill => details ? Status != Status.Live : base.StandsStill;

        internal override bool Overdue => details && Outcome == null && QuietMs > OverdueMs;

        internal override void OnMessage(string type, JObject message)
        {
            base.OnMessage(type, message);
            switch (type)
            {
                case "watching":
                    DelayMs = (long)message["delayMs"];
                    Event = (string)message["event"];
                    break;
                case "roster":
                    ShowRoster(Json.Take(message, "players"));
                    break;
                case "rosterPatch":
                    ShowRoster(Patches.Apply(roster, message["patch"]));
                    break;
                case "acted":
                    Later(() => Acted?.Invoke((long)message["actions"]));
                    break;
                case "rewards":
                    Rewards = Json.List(message["rewards"], reward => new Reward(reward));
                    Later(() => RewardsChanged?.Invoke(Rewards));
                    break;
                case "paid":
                    MarkPaid(new HashSet<string>(message["players"].Select(player => (string)player)));
                    break;
            }
        }

        void ShowRoster(JToken players)
        {
            roster = players;
            Later(() => RosterChanged?.Invoke(Roster));
        }

        void MarkPaid(ISet<string> players)
        {
            if (Rewards == null) return;
            foreach (var reward in Rewards.Where(one => players.Contains(one.Player))) reward.Raw["paid"] = true;
            Later(() => RewardsChanged?.Invoke(Rewards));
        }
    }
}
