using System;
using System.Text;
using Newtonsoft.Json.Linq;

namespace Lasthit
{
    /// <summary>Reads the part of MessagePack that a node writes.</summary>
    sealed class MessagePackReader
    {
        const int MaxDepth = 128;

        readonly byte[] bytes;
        int at;

        MessagePackReader(byte[] bytes)
        {
            this.bytes = bytes;
        }

        public static JToken Read(byte[] bytes) => new MessagePackReader(bytes).Value(0);

        JToken Value(int depth)
        {
            if (depth > MaxDepth) throw new FormatException("The frame nests too deep.");
            int head = bytes[at++];
            if (head < 0x80) return (long)head;
            if (head < 0x90) return Map(head - 0x80, depth);
            if (head < 0xa0) return List(head - 0x90, depth);
            if (head < 0xc0) return Text(head - 0xa0);
            if (head >= 0xe0) return (long)(head - 0x100);
            switch (head)
            {
                case 0xc0: return JValue.CreateNull();
                case 0xc2: return false;
                case 0xc3: return true;
                case 0xcb: return BitConverter.Int64BitsToDouble(BigEndian(8));
                case 0xcc: case 0xcd: case 0xce: case 0xcf: return BigEndian(1 << (head - 0xcc));
                case 0xd0: return (long)unchecked((sbyte)BigEndian(1));
                case 0xd1: return (long)unchecked((short)BigEndian(2));
                case 0xd2: return (long)unchecked((int)BigEndian(4));
                case 0xd3: return BigEndian(8);
                case 0xd9: case 0xda: case 0xdb: return Text((int)BigEndian(1 << (head - 0xd9)));
                case 0xdc: case 0xdd: return List(BigEndian(2 << (head - 0xdc)), depth);
                case 0xde: case 0xdf: return Map(BigEndian(2 << (head - 0xde)), depth);
                default: throw new FormatException($"A frame has no MessagePack type 0x{head:x2}.");
            }
        }

        long BigEndian(int size)
        {
            long value = 0;
            for (var read = 0; read < size; read++) value = (value << 8) + bytes[at++];
            return value;
        }

        string Text(int size)
        {
            at += size;
            return Encoding.UTF8.GetString(bytes, at - size, size);
        }

        JArray List(long count, int depth)
        {
            var list = new JArray();
            while (count-- > 0) list.Add(Value(depth + 1));
            return list;
        }

        JObject Map(long count, int depth)
        {
            var map = new JObject();
            while (count-- > 0) map.Add((string)Value(depth + 1), Value(depth + 1));
            return map;
        }
    }
}
