/** What the app reads of the model's card. */
export interface Card {
  architecture: string;
  labels: string[];
  /** The labels of each crop. */
  crops: Record<string, string[]>;
  preprocessing: Preprocessing;
  thresholds: { familiarity: number; confidence: number; crop: number };
  scores: Partial<Record<"test" | "val", { accuracy: number; count: number }>>;
  credits: string[];
}

export interface Preprocessing {
  height: number;
  width: number;
  /** The height and width that a photo is scaled to cover before its centre is cut out. Null: stretch it. */
  resize_to: [number, number] | null;
  interpolation: "bilinear" | "bicubic";
}
