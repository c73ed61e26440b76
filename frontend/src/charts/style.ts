export const AXIS = { stroke: "#8b95a5", grid: { stroke: "#252c37", width: 1 }, ticks: { show: false } };
export const SERIES_COLOURS = ["#c08bff", "#ffe45e", "#ff6f91", "#4fe0d0", "#38b6ff", "#ff9f1c", "#e6eaf0", "#9be564"];
