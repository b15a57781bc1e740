data: {train: train.csv, test: test.csv, id: id, target: three, types: {price: text}, weight: w}
prepare:
  - encode: {name: e1, column: c, values: {Red: 1, blue: 2}, default: 0}
  - encode: {name: e2, column: k, values: {1: one}, default: more}
  - fill: {name: f1, column: x, with: median, by: [c, k]}
  - fill: {name: f2, column: c, with: mode, by: f}
  - fill: {name: f3, column: f, with: false}
  - fill: {name: f4, column: x, with: mean}
  - extract: {name: t1, column: t, pattern: '(\d)/'}
  - derive:
      d1: concat(c, slice(t, 0, 1)) if x > 0 or f else lower(c)
      d2: number(split(t, '/', -1)) + length(c)
      d3: log1p(number(price))
      d4: date(day, '%d/%m/%Y')
      d5: month(d4)
  - bin: {name: b1, column: x, quantiles: 3}
  - bin: {name: b2, column: x, edges: [0, 1]}
  - group: {name: g1, by: [c, k], stat: count, where: x > 0}
  - group: {name: g2, by: k, column: c, stat: mode, scope: all}
  - group: {name: g3, by: t, column: x, stat: median}
  - group: {name: g4, by: f, column: x, stat: mean}
  - group: {name: g5, by: t, stat: count, scope: all}
  - group: {name: g6, by: t, column: k, stat: sum}
  - target_rate: {name: r1, by: t, count: others, default: 0.25}
  - target_rate: {name: r2, by: [c, f], smoothing: 2, log_odds: true, where: k > 1}
features:
  - e1
  - e2
  - f1
  - f2
  - f3
  - f4
  - t1
  - d1
  - d2
  - d3
  - d4
  - d5
  - b1
  - b2
  - g1
  - g2
  - g3
  - g4
  - g5
  - g6
  - others
  - r1_low
  - r1_high
  - r2_mid
  - x
  - f
  - c
  - onehot: k
  - onehot: {column: t, min_count: 5}
  - missing: c
  - spline: {column: x, knots: 4}
  - poly: {columns: [x, k], degree: 2}
  - cross: [c, {onehot: f}]
  - cross: [x, k, f]
  - cross: [{cross: [c, {spline: x}]}, {missing: t}]
validation: {folds: 3, repeats: 1, metric: log_loss}
