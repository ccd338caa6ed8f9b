using System;

namespace Lasthit
{
    /// <summary>One WebSocket connection. No member may block or throw, and Dispose hangs up.</summary>
    public interface ISocket : IDisposable
    {
        /// <summary>Sends a text frame, after those before it. It is called only after Opened.</summary>
        void Send(string text);

        /// <summary>The same, for a binary frame.</summary>
        void Send(byte[] bytes);

        /// <summary>The oldest event that has not been taken, or null.</summary>
        SocketEvent Receive();
    }

    public enum SocketEventKind { Opened, Text, Binary, Closed }

    public sealed class SocketEvent
    {
        SocketEvent() { }

        public SocketEventKind Kind { get; private set; }
        public string Text { get; private set; }
        public byte[] Bytes { get; private set; }
        public int CloseCode { get; private set; }
        public Exception Cause { get; private set; }

        public static SocketEvent Opened() => new SocketEvent { Kind = SocketEventKind.Opened };

        public static SocketEvent Frame(string text) => new SocketEvent { Kind = SocketEventKind.Text, Text = text };

        public static SocketEvent Frame(byte[] bytes) => new SocketEvent { Kind = SocketEventKind.Binary, Bytes = bytes };

        /// <summary>The last event. The code is the server's, or 1006 if the link broke or never opened.</summary>
        public static SocketEvent Closed(int code, Exception cause = null) =>
            new SocketEvent { Kind = SocketEventKind.Closed, CloseCode = code, Cause = cause };
    }
}
