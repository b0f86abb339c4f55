/** Of middling brightness, to show in both themes. Neighbours differ in hue and in lightness. */
export const SERIES_COLORS = [
  "#3d7be8",
  "#ef9b2d",
  "#1fa574",
  "#d8588f",
  "#8b63dd",
  "#4cc3d6",
  "#b0642c",
  "#a9bd3a",
];

export const OTHERS_COLOR = "var(--neutral-solid)";
