using System;
using Newtonsoft.Json.Linq;

namespace Lasthit
{
    /// <summary>Typed access to JSON, with no copy. Make a new view of the state after each change.</summary>
    public abstract class JsonView
    {
        protected JsonView(JToken raw)
        {
            Raw = raw ?? throw new ArgumentNullException(nameof(raw));
        }

        public JToken Raw { get; }

        public override string ToString() => Json.Write(Raw);
    }
}
