using System;
using System.Collections.Concurrent;
using System.IO;
using System.Net.WebSockets;
using System.Text;
using System.Threading;
using System.Threading.Tasks;

namespace Lasthit
{
    /// <summary>The default socket: a ClientWebSocket, read and written on the thread pool.</summary>
    public sealed class SystemSocket : ISocket
    {
        const int Broken = 1006;

        /// <summary>Reading stops here, so a game that no longer calls Update does not fill its memory.</summary>
        const int MaxUnread = 1024;

        readonly ClientWebSocket socket = new ClientWebSocket();
        readonly ConcurrentQueue<SocketEvent> unread = new ConcurrentQueue<SocketEvent>();
        readonly SemaphoreSlim room = new SemaphoreSlim(MaxUnread);
        readonly CancellationTokenSource stop = new CancellationTokenSource();
        Task sending = Task.CompletedTask;

        public SystemSocket(Uri url, string subprotocol)
        {
            if (subprotocol != null) socket.Options.AddSubProtocol(subprotocol);
            Task.Run(() => Run(url));
        }

        public void Send(string text) => sending = SendAfter(sending, Encoding.UTF8.GetBytes(text), WebSocketMessageType.Text);

        public void Send(byte[] bytes) => sending = SendAfter(sending, bytes, WebSocketMessageType.Binary);

        public SocketEvent Receive()
        {
            if (!unread.TryDequeue(out var next)) return null;
            room.Release();
            return next;
        }

        public void Dispose() => stop.Cancel();

        async Task Run(Uri url)
        {
            try
            {
                await socket.ConnectAsync(url, stop.Token);
                unread.Enqueue(SocketEvent.Opened());
                var buffer = new ArraySegment<byte>(new byte[8192]);
                SocketEvent next;
                do
                {
                    await room.WaitAsync(stop.Token);
                    next = await ReadMessage(buffer);
                    unread.Enqueue(next);
                } while (next.Kind != SocketEventKind.Closed);
            }
            catch (Exception error)
            {
                unread.Enqueue(SocketEvent.Closed(Broken, error));
            }
            finally
            {
                socket.Dispose();
            }
        }

        async Task<SocketEvent> ReadMessage(ArraySegment<byte> buffer)
        {
            var message = new MemoryStream();
            WebSocketReceiveResult part;
            do
            {
                part = await socket.ReceiveAsync(buffer, stop.Token);
                if (part.MessageType == WebSocketMessageType.Close) return SocketEvent.Closed((int?)part.CloseStatus ?? Broken);
                message.Write(buffer.Array, 0, part.Count);
            } while (!part.EndOfMessage);
            return part.MessageType == WebSocketMessageType.Binary
                ? SocketEvent.Frame(message.ToArray())
                : SocketEvent.Frame(Encoding.UTF8.GetString(message.GetBuffer(), 0, (int)message.Length));
        }

        /// <summary>A ClientWebSocket takes one send at a time.</summary>
        async Task SendAfter(Task earlier, byte[] bytes, WebSocketMessageType type)
        {
            await earlier.ConfigureAwait(false);
            try
            {
                await socket.SendAsync(new ArraySegment<byte>(bytes), type, true, stop.Token).ConfigureAwait(false);
            }
            catch (Exception)
            {
                // The reader reports the broken link, and may still get the server's reason.
            }
        }
    }
}
