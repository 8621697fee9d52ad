import { z } from "zod";
import type { AddressCheck } from "@/lib/model/checks";
import { section, textThat } from "./fields";

const MOST_CHECKS = 10;

const CheckConfig = section({
  path: textThat(
    (text) => /^\/(?!\/)[^\s\\#]{0,500}$/.test(text) && !text.includes("${"),
    "a path on the environment's own address",
    "Start it with one slash, such as /healthz, and use no spaces or variables.",
  ).describe("Added to the environment's address, such as /healthz."),
  status: textThat((text) => /^[2-5]\d\d$/.test(text), "an HTTP status", "Write a number from 200 to 599.")
    .transform(Number)
    .optional()
    .describe("The status to expect. By default any from 200 to 299."),
  contains: textThat((text) => text !== "" && text.length <= 200, "text to look for", "Give 1 to 200 characters.")
    .optional()
    .describe("Text that the first megabyte of the answer must have."),
});

export const ChecksConfig: z.ZodType<AddressCheck[]> = z
  .array(CheckConfig)
  .refine((checks) => checks.length <= MOST_CHECKS, {
    message: `has more than ${MOST_CHECKS} entries`,
    params: { fix: "Keep those that show that the app is up, and put the rest into a chart's tests." },
  });
