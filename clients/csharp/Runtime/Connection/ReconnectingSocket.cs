using System;
using System.Text.RegularExpressions;
using System.Threading.Tasks;
using Newtonsoft.Json.Linq;

namespace Lasthit
{
    /// <summary>A WebSocket that comes back by itself. It has no thread or timer, as WebGL has none: Step moves it on.</summary>
    sealed class ReconnectingSocket
    {
        const string CompactSubprotocol = "lasthit.compact.v2";
        const int FirstRetryMs = 250;
        const int MaxRetryMs = 5000;
        const int MaxExpiredTickets = 3;

        public Func<string, JObject> Join;
        public Action<string, JObject> Message;
        public Action<JToken> Tick;
        public Action<LasthitException> Down;
        public Action<LasthitException> Refused;

        readonly BattleOptions options;
        readonly string path;
        readonly Random random = new Random(Guid.NewGuid().GetHashCode());
        Task<string> ticket;
        ISocket socket;
        CompactCodec codec;
        LasthitException refusal;
        DateTime steppedAt = DateTime.UtcNow;
        long heardAtMs;
        long retryAtMs;
        int connections;
        int failures;
        int expiredTickets;
        bool closed;

        public ReconnectingSocket(BattleOptions options, string path)
        {
            this.options = options;
            this.path = path;
        }

        public long QuietMs => Monotonic.NowMs - heardAtMs;

        public void SendAct(long seq, string actionJson)
        {
            if (options.JsonTicks) socket?.Send("{\"type\":\"act\",\"seq\":" + seq + ",\"action\":" + actionJson + "}");
            else socket?.Send(codec.Act(seq, actionJson));
        }

        public void Close()
        {
            closed = true;
            HangUp();
        }

        /// <summary>Does the next thing that is due. False if there was none.</summary>
        public bool Step()
        {
            if (closed) return false;
            // By the wall clock, since a phone's monotonic one stops in deep sleep.
            var wasSuspended = (DateTime.UtcNow - steppedAt).TotalMilliseconds > options.SilenceMs;
            steppedAt = DateTime.UtcNow;
            if (ticket == null)
            {
                if (Monotonic.NowMs < retryAtMs) return false;
                heardAtMs = Monotonic.NowMs;
                ticket = AskForTicket();
            }
            // What was buffered meanwhile is stale, and would hide a dead link.
            else if (wasSuspended) Retry(null);
            else if (socket == null && ticket.IsCompleted) Connect();
            else if (socket?.Receive() is SocketEvent next) Handle(next);
            else if (QuietMs > options.SilenceMs) Retry(null);
            else return false;
            return true;
        }

        Task<string> AskForTicket()
        {
            try
            {
                return options.GetTicket?.Invoke() ?? Task.FromResult(options.Ticket);
            }
            catch (Exception error)
            {
                return Task.FromException<string>(error);
            }
        }

        void Connect()
        {
            if (ticket.Status != TaskStatus.RanToCompletion)
            {
                Retry(new LasthitException("unavailable", "GetTicket failed.", null, ticket.Exception?.InnerException));
                return;
            }
            var given = options.Urls[connections++ % options.Urls.Count] ?? "";
            var address = Regex.Replace(given, "^http", "ws").TrimEnd('/') + path;
            if (!Uri.TryCreate(address, UriKind.Absolute, out var url) || (url.Scheme != "ws" && url.Scheme != "wss"))
            {
                Refuse(new LasthitException("bad_url", $"Can't connect to {given}: it is no ws, wss, http or https URL."));
                return;
            }
            heardAtMs = Monotonic.NowMs;
            codec = new CompactCodec();
            socket = options.OpenSocket(url, options.JsonTicks ? null : CompactSubprotocol);
        }

        void Handle(SocketEvent next)
        {
            heardAtMs = Monotonic.NowMs;
            if (next.Kind == SocketEventKind.Opened) socket.Send(Json.Write(Join(ticket.Result)));
            else if (next.Kind == SocketEventKind.Closed) OnClosed(next.CloseCode, next.Cause);
            else OnFrame(next);
        }

        void OnFrame(SocketEvent frame)
        {
            try
            {
                if (frame.Kind == SocketEventKind.Binary) OnCompact(MessagePackReader.Read(frame.Bytes));
                else OnMessage((JObject)Json.Parse(frame.Text));
            }
            catch (Exception error)
            {
                // The state may be half patched, and a new connection brings all of it.
                Retry(new LasthitException("bad_frame", "The server's frame can't be read.", null, error));
            }
        }

        void OnCompact(JToken frame)
        {
            if (frame[0] is JArray) foreach (var patch in frame) OnMessage(codec.NextAck(patch));
            else Tick(frame);
        }

        void OnMessage(JObject message)
        {
            var type = (string)message["type"];
            if (type == "error") refusal = new LasthitException((string)message["code"], (string)message["message"], (string)message["reason"]);
            else failures = expiredTickets = 0;
            Message(type, message);
        }

        void OnClosed(int code, Exception cause)
        {
            var retryable = code / 100 != 44 && code != 1007 && code != 1009;
            var renewable = refusal?.Reason == "expired" && options.GetTicket != null && ++expiredTickets < MaxExpiredTickets;
            if (!retryable && !renewable) Refuse(refusal ?? new LasthitException("bad_frame", $"The server closed with {code}."));
            else Retry(refusal ?? (cause == null ? null : new LasthitException("unavailable", cause.Message, null, cause)));
        }

        /// <summary>Waits a random part of a growing delay, so that a dead node's clients do not all come back at once.</summary>
        void Retry(LasthitException why)
        {
            HangUp();
            retryAtMs = Monotonic.NowMs + 1 + (long)(random.NextDouble() * Math.Min(MaxRetryMs, FirstRetryMs * Math.Pow(2, failures++)));
            Down(why);
        }

        void Refuse(LasthitException why)
        {
            Close();
            Refused(why);
        }

        void HangUp()
        {
            socket?.Dispose();
            socket = null;
            ticket = null;
            refusal = null;
        }
    }
}
