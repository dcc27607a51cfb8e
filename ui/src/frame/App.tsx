export function App() {
  return <h1>Rastro</h1>;
}
