import { section, textThat } from "./fields";

const Cap = textThat(
  (text) => /^\d{1,6}$/.test(text),
  "a whole number",
  "Write how many environments there may be, such as 20. Leave the key out for no cap.",
).transform(Number);

/** The `caps` of a project: how many environments it may have in all, and how many of them one person. */
export const CapsConfig = section({ environments: Cap.optional(), perPerson: Cap.optional() });
