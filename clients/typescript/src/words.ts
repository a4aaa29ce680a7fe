const maxBytes = 8 * 1024;
const separator = "\n\n";
const encoder = new TextEncoder();

/** The person's latest message, after any earlier ones that no call has delivered, within the size that a station accepts. */
export class Words {
  #text = "";
  #undelivered: string[] = [];

  get text(): string {
    return this.#text;
  }

  add(message: string): void {
    if (message.trim()) this.#undelivered.push(shorten(message.toWellFormed()));
    while (encoder.encode(this.#undelivered.join(separator)).length > maxBytes) this.#undelivered.shift();
    this.#text = this.#undelivered.join(separator);
  }

  markDelivered(text: string): void {
    // The texts differ if the person has spoken again during the call.
    if (text === this.#text) this.#undelivered = [];
  }
}

function shorten(message: string): string {
  const { read } = encoder.encodeInto(message, new Uint8Array(maxBytes));
  if (read === message.length) return message;
  const start = message.slice(0, read);
  // A cut inside a word could turn 1000 into 100, which the person never said.
  return /^(.*\S)\s/su.exec(start)?.[1] ?? start;
}
