// The package's `exports` hide its own types.
declare module "event-target-shim" {
  export const Event: typeof globalThis.Event;
  export const EventTarget: typeof globalThis.EventTarget;
}
