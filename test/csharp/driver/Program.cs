using System;
using System.Collections.Concurrent;
using System.Collections.Generic;
using System.IO;
using System.Text;
using System.Threading;
using Newtonsoft.Json;
using Newtonsoft.Json.Linq;

/// <summary>The C# client's conformance driver. Its main thread is a game's loop.</summary>
static class Program
{
    const int FrameMs = 16;

    static void Main()
    {
        var lines = new BlockingCollection<string>();
        new Thread(() =>
        {
            var input = new StreamReader(Console.OpenStandardInput(), Encoding.UTF8);
            for (string line; (line = input.ReadLine()) != null;) lines.Add(line);
            lines.CompleteAdding();
        }).Start();

        var output = new StreamWriter(Console.OpenStandardOutput(), new UTF8Encoding(false)) { AutoFlush = true };
        var clients = new Dictionary<string, Driven>();
        while (!lines.IsCompleted)
        {
            for (var waitMs = FrameMs; lines.TryTake(out var line, waitMs); waitMs = 0)
            {
                var request = JToken.ReadFrom(new JsonTextReader(new StringReader(line)) { DateParseHandling = DateParseHandling.None });
                output.WriteLine(Answer(request, clients).ToString(Formatting.None));
            }
            foreach (var client in clients.Values) client.Update();
        }
    }

    static JToken Answer(JToken request, Dictionary<string, Driven> clients)
    {
        var id = (string)request["id"];
        switch ((string)request["do"])
        {
            case "open": clients[id] = new Driven(request); break;
            case "act": clients[id].Act(request["action"]); break;
            case "report": return clients[id].Report();
            case "close": clients[id].Client.Dispose(); break;
            case "move": clients[id].Act(Typed.Move((string)request["name"], (string)request["target"])); break;
            case "typed": return Typed.Read((string)request["name"], request["json"]);
            case "handler": clients[id].AddHandler((string)request["that"]); break;
            default: throw new ArgumentException("Unknown request: " + request);
        }
        return new JObject();
    }
}
