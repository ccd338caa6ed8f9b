using System;
using System.Collections.Generic;
using System.Text;
using Newtonsoft.Json.Linq;

namespace Lasthit
{
    /// <summary>Writes parsed JSON as MessagePack. No text or list in an act is long enough for a 32-bit length.</summary>
    sealed class MessagePackWriter
    {
        readonly List<byte> bytes = new List<byte>();

        public static byte[] Write(JToken value)
        {
            var writer = new MessagePackWriter();
            writer.Value(value);
            return writer.bytes.ToArray();
        }

        void Value(JToken value)
        {
            if (value is JObject map)
            {
                Length(map.Count, 0x80, 16, 0xde);
                foreach (var entry in map)
                {
                    Text(entry.Key);
                    Value(entry.Value);
                }
            }
            else if (value is JArray list)
            {
                Length(list.Count, 0x90, 16, 0xdc);
                foreach (var item in list) Value(item);
            }
            else if (value.Type == JTokenType.String) Text((string)value);
            else if (value.Type == JTokenType.Boolean) Put((bool)value ? 0xc3 : 0xc2);
            else if (((JValue)value).Value is long integer) Integer(integer);
            else if (((JValue)value).Value == null) Put(0xc0);
            else Put(0xcb, BitConverter.DoubleToInt64Bits((double)value), 8);
        }

        void Integer(long value)
        {
            if (value >= -32 && value < 128) Put((int)value);
            else if (value >= 0 && value <= byte.MaxValue) Put(0xcc, value, 1);
            else if (value >= 0 && value <= ushort.MaxValue) Put(0xcd, value, 2);
            else if (value >= int.MinValue && value <= int.MaxValue) Put(0xd2, value, 4);
            else Put(0xd3, value, 8);
        }

        void Text(string text)
        {
            var utf8 = Encoding.UTF8.GetBytes(text);
            Length(utf8.Length, 0xa0, 32, 0xda);
            bytes.AddRange(utf8);
        }

        void Length(int count, int shortHead, int shortLimit, int longHead)
        {
            if (count < shortLimit) Put(shortHead + count);
            else Put(longHead, count, 2);
        }

        void Put(int head, long value = 0, int size = 0)
        {
            bytes.Add(unchecked((byte)head));
            while (size-- > 0) bytes.Add(unchecked((byte)(value >> (8 * size))));
        }
    }
}
