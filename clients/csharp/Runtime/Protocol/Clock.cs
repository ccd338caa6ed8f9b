using Newtonsoft.Json.Linq;

namespace Lasthit
{
    public struct Clock
    {
        public Clock(long timeMs, long deadlineMs, bool paused)
        {
            TimeMs = timeMs;
            DeadlineMs = deadlineMs;
            Paused = paused;
        }

        /// <summary>Battle time: negative in the lobby, and standing still in a pause.</summary>
        public long TimeMs { get; }

        /// <summary>The battle time at which it times out.</summary>
        public long DeadlineMs { get; }

        public bool Paused { get; }

        internal static Clock From(JToken json) => new Clock((long)json["timeMs"], (long)json["deadlineMs"], (bool)json["paused"]);
    }
}
