/**
 * @typedef {object} Program
 * @property {string} [conda] Its conda-forge package.
 * @property {string} [apt] Its Debian package.
 * @property {string} [brew] Its Homebrew formula.
 * @property {string[]} [aliases] Other commands that do as well.
 * @property {number} [major] The lowest major version that will do, as `--version` prints it.
 */

/**
 * What the product, its tests and its benchmarks run, by command name.
 * @satisfies {Record<string, Program>}
 */
export const programs = {
  node: { conda: "nodejs=24", brew: "node", major: 24 },
  "valkey-server": { conda: "valkey-server", apt: "redis-server", brew: "valkey", aliases: ["redis-server"], major: 7 },
  postgres: { conda: "postgresql", brew: "postgresql" },
  mysqld: { conda: "mysql-server", brew: "mysql" },
  minio: { conda: "minio-server", brew: "minio" },
  // Run as root it needs an account of its own, which only the system package makes.
  sshd: { apt: "openssh-server", brew: "openssh" },
  vsftpd: { apt: "vsftpd", brew: "vsftpd" },
  openssl: { conda: "openssl", apt: "openssl", brew: "openssl" },
  couchdb: { conda: "couchdb", brew: "couchdb" },
  promtool: { apt: "prometheus", brew: "prometheus" },
  prometheus: { conda: "prometheus", apt: "prometheus", brew: "prometheus" },
  helm: { conda: "kubernetes-helm", brew: "helm" },
  "docker-compose": { conda: "docker-compose", brew: "docker-compose" },
  actionlint: { conda: "actionlint", brew: "actionlint" },
  wrk: { conda: "wrk", apt: "wrk", brew: "wrk" },
  curl: { conda: "curl", apt: "curl", brew: "curl" },
  kcat: { apt: "kcat", brew: "kcat" },
  chromium: { apt: "chromium", aliases: ["chromium-browser", "google-chrome"] },
};
