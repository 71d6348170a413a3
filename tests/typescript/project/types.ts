export enum Speed { Slow = "slow", Fast = "fast" }

interface Dated { due?: Date }

export interface Line extends Dated {
  /**
   * How many.
   * @minimum 1
   */
  count: number;
  parts?: Line[];
}

export class ToolSaid extends Error {}
