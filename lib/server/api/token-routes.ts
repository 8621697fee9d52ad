import { NewToken, TokenList, TokenRequest } from "@/lib/model/token";
import { route } from "./route";

export const tokenRoutes = [
  route({
    id: "tokens",
    method: "GET",
    path: "/tokens",
    summary: "The API tokens of the projects that the caller is an admin of",
    answers: [{ status: 200, description: "Newest first, without their secrets", json: TokenList }],
    handle: ({ offshoot }) => offshoot.tokens(),
  }),
  route({
    id: "createToken",
    method: "POST",
    path: "/tokens",
    summary: "Make an API token",
    body: TokenRequest,
    answers: [{ status: 200, description: "The token, with the secret that is never shown again", json: NewToken }],
    handle: ({ offshoot, body }) => offshoot.createToken(body),
  }),
  route({
    id: "revokeToken",
    method: "DELETE",
    path: "/tokens/{id}",
    summary: "Revoke an API token, and end the streams that it has open",
    answers: [{ status: 204, description: "It no longer works" }],
    async handle({ offshoot, segments }) {
      await offshoot.revokeToken(segments.id);
      return new Response(null, { status: 204 });
    },
  }),
];
