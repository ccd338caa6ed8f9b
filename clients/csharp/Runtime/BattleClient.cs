using System;
using System.Collections.Generic;
using System.Threading.Tasks;
using Newtonsoft.Json.Linq;

namespace Lasthit
{
    /// <summary>Waiting is connected, while the server waits for one of its stores.</summary>
    public enum Status { Connecting, Live, Waiting, Reconnecting, Closed }

    /// <summary>
    /// What players and spectators share: a battle's state, clock and outcome, across reconnects. Use it from the
    /// game's thread alone. Events are raised, and tasks complete, only within Update and Dispose.
    /// </summary>
    public abstract class BattleClient : IDisposable
    {
        readonly TaskCompletionSource<bool> ready = new TaskCompletionSource<bool>();
        readonly TaskCompletionSource<Outcome> ended = new TaskCompletionSource<Outcome>();
        readonly Queue<Action> callbacks = new Queue<Action>();
        readonly ReconnectingSocket socket;
        Clock clock = new Clock(0, 0, true);
        long clockAtMs;
        // The battle time of State, which a compact tick adds to.
        long shownAtMs;
        bool waiting;

        internal BattleClient(BattleOptions options, string path, string moreQuery = "")
        {
            var query = "?battle=" + Uri.EscapeDataString(options.Battle) + moreQuery;
            socket = new ReconnectingSocket(options, path + query)
            {
                Join = JoinMessage,
                Message = OnMessage,
                Tick = OnCompactTick,
                Down = OnDown,
                Refused = OnRefused,
            };
        }

        public event Action<JToken> StateChanged;
        public event Action<Status> StatusChanged;
        public event Action<Clock> ClockChanged;
        public event Action<Outcome> BattleEnded;

        /// <summary>The server refused for good, and the client has closed.</summary>
        public event Action<LasthitException> Refused;

        /// <summary>Completes once there is a state. It fails if the client closes first, as Ended does.</summary>
        public Task Ready => ready.Task;

        public Task<Outcome> Ended => ended.Task;

        public Status Status { get; private set; }

        /// <summary>The name of the battle's mode, once Ready.</summary>
        public string Rules { get; private set; }

        /// <summary>The public view, once Ready. Ticks change it in place, so DeepClone what you keep.</summary>
        public JToken State { get; private set; }

        /// <summary>The position in the log that State shows.</summary>
        public long Position { get; private set; }

        /// <summary>Null until the battle ends.</summary>
        public Outcome Outcome { get; private set; }

        /// <summary>Why the last connection ended, if that is known, while the client tries again.</summary>
        public LasthitException Setback { get; private set; }

        /// <summary>Battle time now, run on from the server's last word by the local clock.</summary>
        public Clock Clock
        {
            get
            {
                var passedMs = clock.Paused || Outcome != null || StandsStill ? 0 : Monotonic.NowMs - clockAtMs;
                return clock.At(Math.Min(clock.DeadlineMs, clock.TimeMs + passedMs));
            }
        }

        internal virtual bool StandsStill => Status == Status.Waiting;

        internal virtual bool Overdue => false;

        internal bool Connected => Status == Status.Live || Status == Status.Waiting;

        internal long QuietMs => socket.QuietMs;

        /// <summary>Call it every frame. If a handler throws, so does this, and the next call goes on from there.</summary>
        public void Update()
        {
            do RunCallbacks();
            while (socket.Step());
            if (Connected) SetStatus(waiting || Overdue ? Status.Waiting : Status.Live);
            RunCallbacks();
        }

        /// <summary>The client stays connected after the end, for the rewards, until you call this.</summary>
        public void Dispose()
        {
            if (Status == Status.Closed) return;
            socket.Close();
            OnClosed(new LasthitException("closed", "The client was closed."));
            RunCallbacks();
        }

        /// <summary>The game's code runs between messages, so it may act or dispose from any handler.</summary>
        internal void Later(Action callback) => callbacks.Enqueue(callback);

        internal void SendAct(long seq, string actionJson) => socket.SendAct(seq, actionJson);

        internal virtual JObject JoinMessage(string token) => new JObject { { "type", "join" }, { "token", token } };

        internal virtual void OnMessage(string type, JObject message)
        {
            switch (type)
            {
                case "joined":
                    Rules = (string)message["rules"];
                    Setback = null;
                    SetStatus(waiting ? Status.Waiting : Status.Live);
                    clock = Clock.From(message["clock"]);
                    Show((long)message["position"], clock.TimeMs, Json.Take(message, "state"));
                    Later(() => ready.TrySetResult(true));
                    break;
                case "tick":
                    Show((long)message["position"], (long)message["timeMs"], Patches.ApplyChanges(State, message["changes"]));
                    break;
                case "clock":
                    SetClock(Clock.From(message["clock"]));
                    Later(() => ClockChanged?.Invoke(Clock));
                    break;
                case "waiting":
                    waiting = (bool)message["waiting"];
                    if (Connected) SetStatus(waiting ? Status.Waiting : Status.Live);
                    break;
                case "ended":
                    if (Outcome != null) break;
                    Outcome = new Outcome(message["outcome"]);
                    Later(() => ended.TrySetResult(Outcome));
                    Later(() => BattleEnded?.Invoke(Outcome));
                    break;
            }
        }

        internal virtual void OnClosed(LasthitException why)
        {
            SetStatus(Status.Closed);
            Later(() => FailQuietly(ready, why));
            Later(() => FailQuietly(ended, why));
        }

        /// <summary>A game need not await these, so their failure must not count as unobserved.</summary>
        static void FailQuietly<T>(TaskCompletionSource<T> source, Exception why)
        {
            if (source.TrySetException(why)) source.Task.Exception.Handle(_ => true);
        }

        void RunCallbacks()
        {
            while (callbacks.Count > 0) callbacks.Dequeue()();
        }

        void OnCompactTick(JToken patch)
        {
            var shown = new JArray { State, Position, shownAtMs };
            Patches.ApplyTo(shown, (JArray)patch);
            Show((long)shown[1], (long)shown[2], Json.Take(shown, 0));
        }

        void OnDown(LasthitException why)
        {
            Setback = why;
            waiting = false;
            if (Status != Status.Connecting) SetStatus(Status.Reconnecting);
        }

        void OnRefused(LasthitException why)
        {
            OnClosed(why);
            Later(() => Refused?.Invoke(why));
        }

        void Show(long position, long timeMs, JToken state)
        {
            Position = position;
            shownAtMs = timeMs;
            State = state;
            SetClock(clock.At(timeMs));
            Later(() => StateChanged?.Invoke(state));
        }

        void SetClock(Clock now)
        {
            clock = now;
            clockAtMs = Monotonic.NowMs;
        }

        void SetStatus(Status status)
        {
            if (status == Status || Status == Status.Closed) return;
            SetClock(Clock);
            Status = status;
            Later(() => StatusChanged?.Invoke(status));
        }
    }
}
