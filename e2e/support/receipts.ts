import { ago, type Office } from "./office";

/** Files a receipt from so many milliseconds ago, as another program would. */
export function writeReceipt(office: Office, producer: string, age: number, fields: Record<string, unknown> = {}): void {
  const at = `${ago(age).slice(0, 19)}Z`;
  const receipt = { producer, at, outcome: "ok", examined: 40, produced: 5, rejected: { "already handled": 35 }, ...fields };
  office.writeFile(`receipts/${producer}/${at.slice(0, 10)}/${at.slice(11, 19).replaceAll(":", "")}-x.json`, JSON.stringify(receipt));
}
