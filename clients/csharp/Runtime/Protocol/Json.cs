using System;
using System.Collections.Generic;
using System.IO;
using System.Linq;
using Newtonsoft.Json;
using Newtonsoft.Json.Linq;

namespace Lasthit
{
    /// <summary>Json.NET's tokens alone. Its serializer needs reflection, which IL2CPP's stripping can break.</summary>
    static class Json
    {
        const int MaxDepth = 128;

        /// <summary>By default, Json.NET would turn a name that looks like a date into one.</summary>
        public static JToken Parse(string text) =>
            JToken.ReadFrom(new JsonTextReader(new StringReader(text)) { DateParseHandling = DateParseHandling.None, MaxDepth = MaxDepth });

        public static string Write(JToken value) => value?.ToString(Formatting.None, Array.Empty<JsonConverter>()) ?? "null";

        /// <summary>Takes a value out of its message. One that has a parent is copied whenever it is put elsewhere.</summary>
        public static JToken Take(JToken parent, object key)
        {
            var value = parent[key];
            if (value is JContainer) parent[key] = JValue.CreateNull();
            return value;
        }

        public static IReadOnlyList<T> List<T>(JToken array, Func<JToken, T> wrap) => array.Select(wrap).ToList();
    }
}
