using System.Diagnostics;

namespace Lasthit
{
    static class Monotonic
    {
        static readonly Stopwatch Watch = Stopwatch.StartNew();

        public static long NowMs => Watch.ElapsedMilliseconds;
    }
}
