using System;
using System.Collections;
using System.Linq;
using Lasthit;
using Newtonsoft.Json.Linq;

/// <summary>Turns typed views back into JSON through their properties, to compare them with what the server sent.</summary>
static class Typed
{
    public static JToken Move(string name, string target)
    {
        var method = typeof(Moves).GetMethod(name);
        return (JToken)method.Invoke(null, method.GetParameters().Select(_ => (object)target).ToArray());
    }

    public static JToken Read(string name, JToken json)
    {
        var view = Activator.CreateInstance(typeof(JsonView).Assembly.GetType("Lasthit." + name, true), new object[] { json });
        if (view is CooldownsView cooldowns) return new JArray(cooldowns.ReadyAtMs("attack"), cooldowns.ReadyAtMs("unused"));
        return Dump(view);
    }

    /// <summary>As the server sends it, with no `maintenance` outside one.</summary>
    public static JToken DumpClock(Clock clock)
    {
        var json = (JObject)Dump(clock);
        if (clock.Maintenance == null) json.Remove("maintenance");
        return json;
    }

    public static JToken Dump(object value)
    {
        if (value == null) return JValue.CreateNull();
        if (value is string || value.GetType().IsPrimitive) return new JValue(value);
        if (value is IEnumerable list) return new JArray(list.Cast<object>().Select(Dump));
        return new JObject(value.GetType().GetProperties()
            .Where(property => property.Name != nameof(JsonView.Raw))
            .Select(property => new JProperty(
                char.ToLowerInvariant(property.Name[0]) + property.Name.Substring(1), Dump(property.GetValue(value)))));
    }
}
