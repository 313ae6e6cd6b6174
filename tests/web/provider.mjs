// A real OpenID provider on a free port of loopback. It prints its address, and then reads the
// address of the server that is its one client.
import { once } from "node:events";
import { createServer } from "node:http";
import Provider from "oidc-provider";

const server = createServer().listen(0, "127.0.0.1");
await once(server, "listening");
const { port } = /** @type {import("node:net").AddressInfo} */ (server.address());
const issuer = `http://localhost:${port}`;
console.log(issuer);

const client = String(await once(process.stdin, "data")).trim();
const provider = new Provider(issuer, {
  clients: [{ client_id: "ctx", client_secret: "secret", redirect_uris: [`${client}/sign-in/callback`] }],
  claims: { email: ["email", "email_verified"], profile: ["name"] },
  findAccount: (_, sub) => ({
    accountId: sub,
    claims: () => ({ sub, name: sub, email: `${sub}@example.com`, email_verified: true }),
  }),
});
server.on("request", provider.callback());
console.log("ready");
