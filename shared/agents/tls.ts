import { createSecureContext, getCACertificates, type SecureContext } from "node:tls";

export interface TlsConfig {
  ca?: string;
  cert?: string;
  key?: string;
}

export interface TlsOptions {
  ca?: string[];
  cert?: string;
  key?: string;
  secureContext?: SecureContext;
  /** Stated, so that NODE_TLS_REJECT_UNAUTHORIZED cannot turn verification off. */
  rejectUnauthorized: true;
}

/** Throws if a certificate or key is not usable. The context is made once, since each one parses every trusted root. */
export function tlsOptionsOf({ ca, cert, key }: TlsConfig): TlsOptions {
  for (const [name, value] of Object.entries({ ca, cert, key })) {
    if (value?.includes("-----BEGIN ") === false) {
      throw new Error(`${name} must be PEM text that starts with -----BEGIN, not the name of a file`);
    }
  }
  if (!cert !== !key) throw new Error("cert and key must be given together");
  if (!ca && !cert) return { rejectUnauthorized: true };
  const options = { ca: ca ? [...getCACertificates(), ca] : undefined, cert, key };
  return { ...options, secureContext: createSecureContext(options), rejectUnauthorized: true };
}
