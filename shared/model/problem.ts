/**
 * An error that the caller can act on. Its message says what was wrong, where, and what would be accepted. HTTP
 * services answer with it as an RFC 9457 document, and the CLI prints it without a stack.
 */
export class Problem extends Error {
  override name = "Problem";
  readonly status: number;
  /** Further members of the problem document. `retryAfter`, in seconds, is also sent as that header. */
  readonly extra: { retryAfter?: number; [member: string]: unknown };

  constructor(status: number, message: string, extra: Problem["extra"] = {}) {
    super(message);
    this.status = status;
    this.extra = extra;
  }
}
