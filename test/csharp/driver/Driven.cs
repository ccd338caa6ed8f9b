using System;
using System.Collections.Generic;
using System.Linq;
using System.Threading;
using System.Threading.Tasks;
using Lasthit;
using Newtonsoft.Json.Linq;

/// <summary>One client, and all that it has told the game.</summary>
sealed class Driven
{
    public readonly BattleClient Client;
    readonly Thread gameThread = Thread.CurrentThread;
    readonly JArray answers = new JArray();
    readonly JArray granted = new JArray();
    readonly JArray statuses = new JArray();
    string error;
    long lostAt;
    long acted;
    int thrown;
    int endings;

    public Driven(JToken request)
    {
        var options = new BattleOptions(request["urls"].Select(url => (string)url).ToList(), (string)request["battle"])
        {
            Ticket = (string)request["ticket"],
            JsonTicks = (string)request["encoding"] == "json",
            Details = (bool?)request["details"] ?? false,
        };
        options.SilenceMs = (long?)request["silenceMs"] ?? options.SilenceMs;
        if (request["tickets"] is JArray list)
        {
            var tickets = new Queue<string>(list.Select(ticket => (string)ticket));
            options.GetTicket = () => NextTicket(tickets);
        }
        if ((string)request["role"] == "player")
        {
            var player = new BattlePlayer(options);
            player.Granted += grant => Note(() => granted.Add(new JObject { { "id", grant.Id }, { "items", ItemsOf(grant) } }));
            Client = player;
        }
        else
        {
            var watcher = new BattleWatcher(options);
            watcher.Acted += actions => Note(() => acted = actions);
            Client = watcher;
        }
        Client.StatusChanged += status => Note(() => statuses.Add(status.ToString().ToLowerInvariant()));
        Client.StatusChanged += status => lostAt = status == Status.Reconnecting ? Client.Position : lostAt;
        Client.BattleEnded += _ => Note(() => endings++);
        Client.Refused += why => Note(() => error = why.Code);
    }

    public void Update()
    {
        try
        {
            Client.Update();
        }
        catch (ApplicationException)
        {
            thrown++;
        }
    }

    public async void Act(JToken action)
    {
        var index = answers.Count;
        answers.Add(JValue.CreateNull());
        JObject answer;
        try
        {
            var ack = await ((BattlePlayer)Client).Act(action);
            answer = new JObject { { "seq", ack.Seq } };
            if (ack.Error == null) answer["result"] = ack.Result;
            else answer["error"] = ack.Error.Raw;
        }
        catch (LasthitException why)
        {
            answer = new JObject { { "failed", why.Code } };
        }
        Note(() => answers[index] = answer);
    }

    public void AddHandler(string that)
    {
        if (that == "throws") Client.StateChanged += _ => throw new ApplicationException();
        else Client.StateChanged += _ => Client.Dispose();
    }

    public JObject Report()
    {
        var watcher = Client as BattleWatcher;
        return new JObject
        {
            { "status", Client.Status.ToString().ToLowerInvariant() },
            { "state", Client.State },
            { "position", Client.Position },
            { "clock", Typed.DumpClock(Client.Clock) },
            { "outcome", Typed.Dump(Client.Outcome) },
            { "privateView", (Client as BattlePlayer)?.PrivateView },
            { "rewards", watcher?.Rewards == null ? null : new JArray(watcher.Rewards.Select(reward => reward.Raw)) },
            { "roster", Typed.Dump(watcher?.Roster) },
            { "acted", acted },
            { "answers", answers },
            { "granted", granted },
            { "error", error },
            { "statuses", statuses },
            { "lostAt", lostAt },
            { "thrown", thrown },
            { "endings", endings },
            { "tasks", new JArray(Client.Ready.Status.ToString(), Client.Ended.Status.ToString()) },
        };
    }

    static JArray ItemsOf(Grant grant) =>
        new JArray(grant.Items.Select(item => new JObject { { "item", item.Id }, { "amount", item.Amount } }));

    /// <summary>It ends on another thread, as a request to a backend does. Null is a call that fails.</summary>
    Task<string> NextTicket(Queue<string> tickets)
    {
        string ticket = null;
        Note(() => ticket = tickets.Count > 1 ? tickets.Dequeue() : tickets.Peek());
        return Task.Run(() => ticket ?? throw new InvalidOperationException("No ticket."));
    }

    void Note(Action write)
    {
        if (Thread.CurrentThread != gameThread) Environment.FailFast("The game's code was called on another thread.");
        write();
    }
}
