import { section, textThat } from "./fields";

const Price = textThat(
  (text) => /^(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?$/.test(text) && Number(text) <= 1e9,
  "a price",
  "Write a number with a decimal point and no currency sign, such as 0.03, or 0 for what is free.",
).transform(Number);

/** `prices`, at the top or for a cluster. All are required, so that a forgotten one cannot pass for free. */
export const PricesConfig = section({
  currency: textThat(
    (text) => /^[A-Za-z]{3}$/.test(text),
    "a currency's code",
    "Write its three letters, such as USD or EUR.",
  )
    .transform((text) => text.toUpperCase())
    .describe("A code such as USD."),
  coreHour: Price.describe("Of one requested core for an hour."),
  memoryGiBHour: Price.describe("Of one requested GiB of memory for an hour."),
  storageGiBMonth: Price.describe("Of one claimed GiB for a month of 730 hours."),
});
