using System;
using Newtonsoft.Json.Linq;

namespace Lasthit
{
    /// <summary>The acts and acks of one compact connection, which refer to those before them.</summary>
    sealed class CompactCodec
    {
        readonly string[] slots = new string[16];
        int nextSlot;
        JToken ack = JValue.CreateNull();

        public byte[] Act(long seq, string actionJson)
        {
            var slot = Array.IndexOf(slots, actionJson);
            if (slot >= 0) return MessagePackWriter.Write(new JArray { seq, (long)slot });
            slot = nextSlot;
            nextSlot = (slot + 1) % slots.Length;
            slots[slot] = actionJson;
            return MessagePackWriter.Write(new JArray { seq, (long)slot, Json.Parse(actionJson) });
        }

        /// <summary>The message that a JSON connection would have got.</summary>
        public JObject NextAck(JToken patch)
        {
            ack = Patches.Apply(ack, patch);
            var message = (JObject)ack.DeepClone();
            message["type"] = "ack";
            return message;
        }
    }
}
