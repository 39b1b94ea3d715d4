export function median(values: number[]): number {
  return values.toSorted((a, b) => a - b)[Math.floor(values.length / 2)] ?? NaN;
}

/** Takes the samples one after another, so that none competes with the next. */
export async function sample<Sample>(count: number, take: (round: number) => Promise<Sample>): Promise<Sample[]> {
  const samples: Sample[] = [];
  for (let round = 0; round < count; round++) samples.push(await take(round));
  return samples;
}
