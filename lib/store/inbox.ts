import { z } from "zod";
import { InboxItem } from "@/lib/model/forge";
import { jsonUnder, type DocumentKind } from "./document-kind";

/** By project, newest first. */
export const INBOX: DocumentKind<InboxItem[]> = {
  kind: "ConfigMap",
  holds: "inbox",
  name: (project) => `offshoot-inbox-${project}`,
  shape: z.array(InboxItem),
  ...jsonUnder("value"),
};
