import { drawMoon } from './moon.js';

const $ = (selector) => document.querySelector(selector);

async function show() {
  const response = await fetch('/api/moon');
  if (!response.ok) throw new Error(`The API answered ${response.status}`);
  const [tonight, ...next] = await response.json();
  $('#moon').append(drawMoon(tonight));
  $('h1').textContent = tonight.phase;
  $('#lit').textContent = `${Math.round(tonight.lit * 100)}% lit tonight`;
  for (const moon of next) {
    const item = document.createElement('li');
    item.append(drawMoon(moon), new Date(moon.date).toLocaleDateString(undefined, { weekday: 'short' }));
    $('#week').append(item);
  }
}

show().catch((error) => {
  $('#lit').textContent = `It is cloudy. ${error.message}.`;
});
