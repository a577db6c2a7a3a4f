// Opens each kind of model from the disk, and saves one there.
import * as tl from 'tensorloom';

const paths = ['saved_model', 'frozen.pb', 'strokes.keras', 'model.tflite'];
const models = await Promise.all(paths.map((path) => tl.loadModel(path)));
await models[0].save('saved_again');
const values = ({ variables }) => JSON.stringify(variables.map((each) => each.array()));
const isSaved = values(await tl.loadModel('saved_again')) === values(models[0]);
console.log(JSON.stringify({ loaded: models.length, isSaved }));
