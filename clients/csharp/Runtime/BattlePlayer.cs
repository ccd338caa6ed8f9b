using System;
using System.Collections.Generic;
using System.Text;
using System.Threading.Tasks;
using Newtonsoft.Json.Linq;

namespace Lasthit
{
    /// <summary>Plays in a battle. Each action counts once and gets one answer, however often the link is lost.</summary>
    public sealed class BattlePlayer : BattleClient
    {
        const int MaxInFlight = 32;
        const int MaxQueued = 1024;
        const int MaxActionBytes = 960;

        readonly string session = Guid.NewGuid().ToString("N");
        readonly Queue<Pending> queued = new Queue<Pending>();
        readonly SortedDictionary<long, Pending> sent = new SortedDictionary<long, Pending>();
        long attempt;
        long nextSeq;
        // The last that the log is known to have. Those answered after the end never reach it.
        long loggedSeq;
        bool granted;
        LasthitException closedBy;

        public BattlePlayer(BattleOptions options) : base(options, "/v1/play") { }

        /// <summary>The player's rewards are in their inventory. It is raised once.</summary>
        public event Action<Grant> Granted;

        /// <summary>Raised after each join and each change, if the rules have a private view.</summary>
        public event Action<JToken> PrivateViewChanged;

        /// <summary>The ID that the ticket names, once Ready.</summary>
        public string Player { get; private set; }

        /// <summary>What this player alone sees, once Ready. Null if the rules have no such view.</summary>
        public JToken PrivateView { get; private set; }

        /// <summary>
        /// It may be called before Ready, and while reconnecting. A refusal such as "cooldown" is an answer. The task
        /// fails, with a LasthitException, only if no answer can be had any more.
        /// </summary>
        public Task<Ack> Act(JToken action)
        {
            var pending = new Pending { Action = Json.Write(action) };
            var why = closedBy ?? FaultIn(pending.Action);
            if (why != null) return Task.FromException<Ack>(why);
            queued.Enqueue(pending);
            SendQueued();
            return pending.Answer.Task;
        }

        internal override JObject JoinMessage(string token)
        {
            var join = base.JoinMessage(token);
            join["session"] = session;
            join["attempt"] = ++attempt;
            return join;
        }

        internal override void OnMessage(string type, JObject message)
        {
            base.OnMessage(type, message);
            switch (type)
            {
                case "joined":
                    Player = (string)message["player"];
                    ShowPrivate(message["privateView"]);
                    Resume((bool)message["resumed"], (long)message["lastSeq"]);
                    break;
                case "private":
                    ShowPrivate(message["view"]);
                    break;
                case "ack":
                    Answer(new Ack(message));
                    break;
                case "granted":
                    if (!granted) Later(() => Granted?.Invoke(new Grant(message)));
                    granted = true;
                    break;
            }
            SendQueued();
        }

        internal override void OnClosed(LasthitException why)
        {
            closedBy = why;
            FailSent(why);
            while (queued.Count > 0) Fail(queued.Dequeue(), why);
            base.OnClosed(why);
        }

        LasthitException FaultIn(string action)
        {
            if (queued.Count >= MaxQueued) return new LasthitException("too_many_in_flight", $"{MaxQueued} actions wait.");
            if (Encoding.UTF8.GetByteCount(action) <= MaxActionBytes) return null;
            return new LasthitException("too_large", $"An action may have {MaxActionBytes} bytes of JSON.");
        }

        void Resume(bool resumed, long lastSeq)
        {
            if (!resumed || nextSeq == 0)
            {
                FailSent(new LasthitException("session_lost", "The player joined elsewhere; this action may have counted."));
                nextSeq = lastSeq + 1;
            }
            else if (lastSeq < loggedSeq)
            {
                // A restore has taken back actions that were answered. Those still waiting follow on from what is left.
                var waiting = new List<Pending>(sent.Values);
                sent.Clear();
                nextSeq = lastSeq + 1;
                foreach (var pending in waiting) sent.Add(nextSeq++, pending);
            }
            loggedSeq = lastSeq;
            foreach (var entry in sent) SendAct(entry.Key, entry.Value.Action);
        }

        void Answer(Ack ack)
        {
            if (ack.Error?.Code != "battle_over") loggedSeq = Math.Max(loggedSeq, ack.Seq);
            if (!sent.TryGetValue(ack.Seq, out var pending)) return;
            sent.Remove(ack.Seq);
            Later(() => pending.Answer.SetResult(ack));
        }

        void ShowPrivate(JToken view)
        {
            PrivateView = view;
            if (view != null) Later(() => PrivateViewChanged?.Invoke(view));
        }

        void SendQueued()
        {
            while (Connected && sent.Count < MaxInFlight && queued.Count > 0)
            {
                var pending = queued.Dequeue();
                sent.Add(nextSeq, pending);
                SendAct(nextSeq++, pending.Action);
            }
        }

        void FailSent(LasthitException why)
        {
            foreach (var pending in sent.Values) Fail(pending, why);
            sent.Clear();
        }

        void Fail(Pending pending, LasthitException why) => Later(() => pending.Answer.SetException(why));

        sealed class Pending
        {
            public readonly TaskCompletionSource<Ack> Answer = new TaskCompletionSource<Ack>();
            public string Action;
        }
    }
}
