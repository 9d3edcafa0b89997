{
  const colors = ["#5563e0", "#e0913a", "#2a9d8f", "#c2548a"];
  Chart.defaults.color = getComputedStyle(document.body).color;
  Chart.defaults.font.family = getComputedStyle(document.body).fontFamily;
  Chart.defaults.borderColor = "rgb(128 128 128 / 18%)";

  for (const canvas of document.querySelectorAll("canvas[data-chart]")) {
    const { type, labels, series } = JSON.parse(canvas.dataset.chart);
    const datasets = series.map(([label, data], at) => ({
      label,
      data,
      backgroundColor: colors[at],
      borderColor: colors[at],
      borderRadius: 3,
      maxBarThickness: 44,
      ...(type === "line" && at > 0 && { borderDash: [5, 5], pointRadius: 0 }),
    }));
    new Chart(canvas, {
      type,
      data: { labels, datasets },
      options: {
        animation: false,
        maintainAspectRatio: false,
        plugins: { legend: { display: series.length > 1, position: "bottom", labels: { boxWidth: 12 } } },
        scales: { x: { grid: { display: false } }, y: { beginAtZero: true, ticks: { precision: 0 } } },
      },
    });
  }
}
