using System;
using System.Threading.Tasks;
using Lasthit;
using UnityEngine;

public class RaidFighter : MonoBehaviour
{
    public string url = "ws://127.0.0.1:7400";
    public string battleId = "b1";
    public string ticket;

    BattlePlayer battle;

    void OnEnable()
    {
        battle = new BattlePlayer(new BattleOptions(url, battleId) { GetTicket = FetchTicket });
        battle.StateChanged += state => Debug.Log("Boss HP: " + new RaidView(state).Hp);
        battle.Granted += grant => Debug.Log("You got " + grant.Items[0].Id);
        battle.Refused += error => Debug.LogError(error.Code + ": " + error.Message);
    }

    void Update() => battle.Update();

    void OnDisable() => battle.Dispose();

    // Ask your backend here. It is called for each connection.
    Task<string> FetchTicket() => Task.FromResult(ticket);

    // Wire this to a button.
    public async void Attack()
    {
        try
        {
            var ack = await battle.Act(Moves.Attack());
            Debug.Log(ack.Error?.Code ?? "Damage: " + new AttackResult(ack.Result).Damage);
        }
        catch (LasthitException error)
        {
            Debug.LogWarning("No answer will come: " + error.Code);
        }
    }
}
