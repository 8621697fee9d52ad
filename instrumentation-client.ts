import { z } from "zod";

// Zod otherwise tries eval, which the Content-Security-Policy forbids and the browser reports.
z.config({ jitless: true });
