using System.Collections.Generic;
using System.Globalization;
using Newtonsoft.Json.Linq;

namespace Lasthit
{
    /// <summary>Both kinds of tick. Each changes the state in place and returns it, unless it replaces it whole.</summary>
    static class Patches
    {
        public static JToken Apply(JToken state, JToken patch)
        {
            var root = new JArray { state };
            ApplyTo(root, (JArray)patch);
            return Json.Take(root, 0);
        }

        public static JToken ApplyChanges(JToken state, JToken changes)
        {
            foreach (var change in changes)
            {
                var steps = ((string)change["path"]).Split('/');
                var value = Json.Parse((string)change["json"]);
                if (steps.Length == 1)
                {
                    state = value;
                    continue;
                }
                var parent = state;
                for (var at = 1; at < steps.Length - 1; at++) parent = parent[KeyIn(parent, steps[at])];
                Set(parent, KeyIn(parent, steps[steps.Length - 1]), value);
            }
            return state;
        }

        public static void ApplyTo(JToken target, JArray patch)
        {
            for (var at = 0; at < patch.Count; at += 2)
            {
                var slot = (int)patch[at];
                var key = KeyAt(target, slot < 0 ? ~slot : slot);
                if (slot < 0) Set(target, key, Json.Take(patch, at + 1));
                else if (patch[at + 1] is JArray inner) ApplyTo(target[key], inner);
                else target[key] = (long)target[key] + (long)patch[at + 1];
            }
        }

        /// <summary>A JObject keeps its properties in the order in which they came, which is the order of the slots.</summary>
        static object KeyAt(JToken target, int slot)
        {
            if (target is JArray) return slot;
            return ((JProperty)((IList<JToken>)target)[slot]).Name;
        }

        static object KeyIn(JToken target, string step)
        {
            if (target is JArray) return int.Parse(step, CultureInfo.InvariantCulture);
            return step.Replace("~1", "/").Replace("~0", "~");
        }

        static void Set(JToken target, object key, JToken value)
        {
            if (target is JArray array && (int)key == array.Count) array.Add(value);
            else target[key] = value;
        }
    }
}
