using Newtonsoft.Json.Linq;

namespace Lasthit
{
    public struct Clock
    {
        public Clock(long timeMs, long deadlineMs, bool paused, Maintenance maintenance = null)
        {
            TimeMs = timeMs;
            DeadlineMs = deadlineMs;
            Paused = paused;
            Maintenance = maintenance;
        }

        /// <summary>Battle time: negative in the lobby, and standing still in a pause.</summary>
        public long TimeMs { get; }

        /// <summary>The battle time at which it times out.</summary>
        public long DeadlineMs { get; }

        public bool Paused { get; }

        /// <summary>Null unless the battle is paused for maintenance.</summary>
        public Maintenance Maintenance { get; }

        internal Clock At(long timeMs) => new Clock(timeMs, DeadlineMs, Paused, Maintenance);

        internal static Clock From(JToken json)
        {
            var maintenance = json["maintenance"] is JObject given ? new Maintenance((string)given["message"]) : null;
            return new Clock((long)json["timeMs"], (long)json["deadlineMs"], (bool)json["paused"], maintenance);
        }
    }

    public sealed class Maintenance
    {
        public Maintenance(string message) => Message = message;

        /// <summary>The operator's text for players, or null if there is none.</summary>
        public string Message { get; }
    }
}
