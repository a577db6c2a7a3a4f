import { picture, PICTURES } from '../../api/support/pictures.mjs';

export default () => Object.keys(PICTURES).map(picture);
