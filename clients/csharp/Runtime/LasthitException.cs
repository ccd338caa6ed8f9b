using System;

namespace Lasthit
{
    /// <summary>Why a connection ended, or why an action will get no answer.</summary>
    public sealed class LasthitException : Exception
    {
        public LasthitException(string code, string message, string reason = null, Exception cause = null)
            : base(message, cause)
        {
            Code = code;
            Reason = reason;
        }

        /// <summary>One of the manual's error codes, such as "replaced".</summary>
        public string Code { get; }

        /// <summary>"expired" if a ticket was refused only for its age, and otherwise null.</summary>
        public string Reason { get; }
    }
}
