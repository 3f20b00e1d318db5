// A stage is an RxJS operator from page to page. Try it: rxcrawl shop.example --use price-stage.js
import { filter, pipe, tap } from 'rxjs';

export default pipe(
  filter((page) => page.url.includes('/product/')),
  tap((page) => {
    const text = page.document.querySelector('.price')?.textContent ?? '';
    page.data.price = Number.parseFloat(text.replace(/[^\d.]/g, ''));
  }),
);
