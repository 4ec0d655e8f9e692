import { checkedTotalOf } from "./validate.js";

export const main = (order) => ({ cents: checkedTotalOf(order) });
