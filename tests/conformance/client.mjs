// The official TypeScript client. Prints the address to open, then what it saw, as JSON lines.
import { once } from "node:events";
import { createServer } from "node:http";
import { Client, StreamableHTTPClientTransport, UnauthorizedError } from "@modelcontextprotocol/client";

const [address, clientMetadataUrl] = process.argv.slice(2);
const listener = createServer().listen(0, "127.0.0.1");
await once(listener, "listening");
const redirectUrl = `http://127.0.0.1:${listener.address().port}/callback`;

const kept = {};
const authProvider = {
  redirectUrl,
  clientMetadataUrl,
  clientMetadata: {
    client_name: "Sample app",
    redirect_uris: [redirectUrl],
    token_endpoint_auth_method: "none",
  },
  clientInformation: () => kept.client,
  saveClientInformation: (client) => void (kept.client = client),
  tokens: () => kept.tokens,
  saveTokens: (tokens) => void (kept.tokens = tokens),
  codeVerifier: () => kept.verifier,
  saveCodeVerifier: (verifier) => void (kept.verifier = verifier),
  discoveryState: () => kept.discovery,
  saveDiscoveryState: (discovery) => void (kept.discovery = discovery),
  redirectToAuthorization: (url) => console.log(JSON.stringify(url)),
};
const newTransport = () => new StreamableHTTPClientTransport(new URL(address), { authProvider });
const newClient = () => new Client({ name: "sample", version: "1" });

const transport = newTransport();
await newClient().connect(transport).catch((error) => {
  if (!(error instanceof UnauthorizedError)) throw error;
});
const [request, response] = await once(listener, "request");
response.end("Back at the app");
await transport.finishAuth(new URL(request.url, redirectUrl).searchParams);

const client = newClient();
await client.connect(newTransport());
const whoAmI = async () => (await client.callTool({ name: "person_me" })).structuredContent.name;
const names = [await whoAmI()];
const first = kept.tokens;
// The 401 that this earns is what makes the client refresh.
kept.tokens = { ...first, access_token: "ahoa_expired" };
names.push(await whoAmI());

const rotated = kept.tokens.refresh_token !== first.refresh_token;
console.log(JSON.stringify({ names, rotated, clientId: kept.client.client_id }));
process.exit(0);
