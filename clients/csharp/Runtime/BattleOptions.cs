using System;
using System.Collections.Generic;
using System.Threading.Tasks;

namespace Lasthit
{
    public sealed class BattleOptions
    {
        /// <param name="url">The server, such as wss://battles.example.com.</param>
        /// <param name="battle">The battle's ID.</param>
        public BattleOptions(string url, string battle) : this(new[] { url }, battle) { }

        /// <summary>Each reconnect tries the next URL.</summary>
        public BattleOptions(IReadOnlyList<string> urls, string battle)
        {
            if (urls == null || urls.Count == 0) throw new ArgumentException("Give at least one URL.", nameof(urls));
            Urls = urls;
            Battle = battle ?? throw new ArgumentNullException(nameof(battle));
        }

        public IReadOnlyList<string> Urls { get; }

        public string Battle { get; }

        /// <summary>One ticket for all connections. Use GetTicket if the battle can outlast it.</summary>
        public string Ticket { get; set; }

        /// <summary>Called on the game's thread for each connection. If it fails, the client tries again.</summary>
        public Func<Task<string>> GetTicket { get; set; }

        /// <summary>JSON ticks, acts and acks are readable in a proxy, and several times larger than compact ones.</summary>
        public bool JsonTicks { get; set; }

        /// <summary>For a spectator: also get the roster, and notice within seconds when the server goes quiet.</summary>
        public bool Details { get; set; }

        /// <summary>How long the server, or GetTicket, may be silent before the client tries again.</summary>
        public long SilenceMs { get; set; } = 12500;

        /// <summary>Starts to connect to a URL with a subprotocol, which may be null. WebGL needs its own.</summary>
        public Func<Uri, string, ISocket> OpenSocket { get; set; } = (url, subprotocol) => new SystemSocket(url, subprotocol);
    }
}
